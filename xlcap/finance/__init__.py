"""The tables that finance signs. Each is written once, to pages that are sheets or DataFrames."""
