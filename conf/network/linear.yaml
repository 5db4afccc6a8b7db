kind: linear
hidden: []
dueling: false
