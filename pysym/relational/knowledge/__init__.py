"""What the engine knows: relations over numbered constants, whichever solver is behind them."""
