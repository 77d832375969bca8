"""Mines candidates for hidden orders from public code. See docs/orders.md."""
