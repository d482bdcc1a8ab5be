"""What actions do and which states win or end: counted, induced, compiled and put in words."""
