"""General-language reference data from libraries: stems, word frequencies and a Chinese-English dictionary.

None of it belongs to a product domain. Each data set loads on first use.
"""
