"""What the use cases need from the world, as protocols that the adapters implement.

Every method raises only the service errors of `errors.py`. A read is complete or it raises: it never returns part
of an answer. Reads retry by themselves. A write is sent once, because only its caller can read again first.
"""
