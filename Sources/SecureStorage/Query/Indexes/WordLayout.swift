import Formats

/// The entries of an index by word: one for each different word in the field's texts, folded.
enum WordLayout {
  /// A longer word is cut here.
  static let wordBytes: Int = 64

  static func forEachEntry(at path: JSONPath, in document: JSONValue, _ visit: (IndexEntry) throws -> Bool)
    rethrows
  {
    var wantsMore = true
    _ = try document.containsValue(at: path) { value in
      try TextFolding.forEachWord(in: TextFolding.folded(value.stringBytes ?? [])) { word in
        if wantsMore {
          wantsMore = try visit(IndexEntry(body: word.prefix(wordBytes) + [0], canClash: false))
        }
      }
      return !wantsMore
    }
  }

  /// The entries of the words that begin with `word`.
  static func range(startingWith word: Bytes) -> KeyRange { .text(after: Bytes(word.prefix(wordBytes))) }
}
