kind: linear
hidden: []
