extension String {
  /// The candidates that this text is most likely a slip for; none if nothing comes close.
  func closest(among candidates: [String]) -> [String] {
    guard (1...40).contains(utf8.count) else { return [] }
    let typed = Array(lowercased().utf8)
    let letters = typed.drop { $0 == UInt8(ascii: "-") }.count
    let scored: [(text: String, distance: Int)] = candidates.map { candidate in
      let isStart = letters >= 3 && candidate.utf8.starts(with: typed)
      return (candidate, isStart ? 1 : Self.editDistance(typed, Array(candidate.utf8)))
    }
    guard let best = scored.map(\.distance).min(), best <= (letters > 4 ? 2 : 1) else { return [] }
    return scored.filter { $0.distance == best }.map(\.text)
  }

  /// Insertions, deletions, substitutions and swaps of neighbours each count one.
  private static func editDistance(_ left: [UInt8], _ right: [UInt8]) -> Int {
    var rows = [Array(0...right.count)]
    for (row, letter) in left.enumerated() {
      var next = [row + 1]
      for (column, other) in right.enumerated() {
        var cost = Swift.min(
          rows[row][column] + (letter == other ? 0 : 1), rows[row][column + 1] + 1, next[column] + 1)
        if row > 0, column > 0, letter == right[column - 1], other == left[row - 1] {
          cost = Swift.min(cost, rows[row - 1][column - 1] + 1)
        }
        next.append(cost)
      }
      rows.append(next)
    }
    return rows[left.count][right.count]
  }
}

extension [String] {
  var withoutRepeats: [String] {
    var seen: Set<String> = []
    return filter { seen.insert($0).inserted }
  }

  /// "a", "a or b", "a, b or c".
  var alternatives: String {
    count < 2 ? joined() : dropLast().joined(separator: ", ") + " or " + suffix(1).joined()
  }

  /// "Did you mean a or b? ", or nothing if there are no suggestions.
  var asQuestion: String { isEmpty ? "" : "Did you mean \(alternatives)? " }
}

extension CommandTable {
  /// What other programs call the same thing.
  private static let synonyms: [String: String] = [
    "list": "ls", "delete": "rm", "remove": "rm", "del": "rm", "set": "put", "save": "put", "cat": "get",
    "read": "get", "show": "get", "create": "init", "check": "verify", "search": "find", "rekey": "rotate",
  ]

  /// The commands that `word` may have meant, after the word of a group if there was one.
  static func suggestions(for word: String, inGroup group: String?) -> [String] {
    let names = commands.map(\.words).compactMap {
      group == nil ? $0.first : $0.first == group ? $0.dropFirst().first : nil
    }
    let close = (synonyms[word].flatMap { names.contains($0) ? $0 : nil } ?? word).closest(
      among: Set(names).sorted())
    if let group { return close.map { "\(group) \($0)" } }
    return close.isEmpty ? commands.filter { $0.words.last == word }.map(\.name) : close
  }
}
