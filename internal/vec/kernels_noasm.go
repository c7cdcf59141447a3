package vec

const assembled = false
