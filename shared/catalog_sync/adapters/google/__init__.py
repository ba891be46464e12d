"""Google's data services, one a file, and the pacer that keeps them within quota."""
