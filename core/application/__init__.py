"""Every rule of the product, behind one method table."""
