"""The ports, implemented on the real services. Vendor types and errors stop here."""
