"""What starts work: messages, the poller and queued jobs."""
