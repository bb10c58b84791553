"""Running programs. An engine knows no probability."""
