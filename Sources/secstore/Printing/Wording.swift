extension BinaryInteger {
  /// Such as `12,345`.
  var grouped: String {
    let digits = Array(String(magnitude))
    let parts = digits.indices.map {
      ($0 > 0 && (digits.count - $0).isMultiple(of: 3) ? "," : "") + String(digits[$0])
    }
    return (self < 0 ? "-" : "") + parts.joined()
  }

  /// Such as `1 record` or `12,345 records`.
  func counting(_ noun: String, plural: String? = nil) -> String {
    "\(grouped) \(self == 1 ? noun : plural ?? noun + "s")"
  }
}

extension String {
  func padded(to width: Int) -> String { self + String(repeating: " ", count: Swift.max(0, width - count)) }

  func rightAligned(to width: Int) -> String {
    String(repeating: " ", count: Swift.max(0, width - count)) + self
  }

  /// Broken between words into lines of at most `width` characters, where the words allow.
  func wrapped(to width: Int) -> [String] {
    var lines: [String] = []
    for word in split(whereSeparator: \.isWhitespace) {
      if let last = lines.last, last.count + 1 + word.count <= width {
        lines[lines.count - 1] += " " + word
      } else {
        lines.append(String(word))
      }
    }
    return lines
  }

  var paragraphs: [String] { components(separatedBy: "\n\n").filter { !$0.isEmpty } }
}

extension [String] {
  /// The first few in quotes, and how many more there are.
  var someNames: String {
    prefix(10).map { "\"\($0)\"" }.joined(separator: ", ")
      + (count > 10 ? " and \((count - 10).grouped) more" : "")
  }
}
