"""The stand-in for BigQuery's datasets and tables. Requests arrive in `server.py`."""
