"""Where jobs and hints are sent: Cloud Tasks and Pub/Sub, or threads on a laptop."""
