"""What the product does: reads through the ports, asks the rules, and writes the result."""
