#!/usr/bin/env python
from advisor.cli import main

if __name__ == "__main__":
    main()
