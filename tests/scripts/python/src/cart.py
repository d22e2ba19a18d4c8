def total(prices):
    # TODO: round half to even
    return sum(prices)
