"""What stands between a public function's arguments and the formulas."""
