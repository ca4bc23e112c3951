extension String {
  /// Takes off a colon and one of the words. Any other colon is part of the field's name.
  package func splittingSuffix(oneOf words: [String]) -> (field: String, suffix: String?) {
    guard let word = words.first(where: { lowercased().hasSuffix(":" + $0) }) else { return (self, nil) }
    return (String(dropLast(word.count + 1)), word)
  }
}
