extension Unicode.Scalar {
  /// Whether a terminal would act on it, or reorder the text around it, instead of showing it.
  fileprivate var isControlCharacter: Bool {
    switch value {
    case 0..<0x20, 0x7F...0x9F, 0x2028...0x202E, 0x2066...0x2069: true
    default: false
    }
  }

  /// As JSON spells it.
  fileprivate var escape: String {
    switch self {
    case "\n": "\\n"
    case "\r": "\\r"
    case "\t": "\\t"
    default: "\\u" + String(0x10000 + value, radix: 16).dropFirst()
    }
  }
}

extension String {
  /// Safe to show on one line of a terminal.
  var escaped: String { replacingScalars { $0.isControlCharacter ? $0.escape : nil } }

  /// As one word of a shell line that is safe to paste.
  var shellQuoted: String {
    let isPlain = unicodeScalars.allSatisfy {
      $0.properties.isAlphabetic || "0123456789-_./:@+".unicodeScalars.contains($0)
    }
    return isPlain && !isEmpty ? self : "'" + replacingScalars { $0 == "'" ? #"'\''"# : nil } + "'"
  }

  /// For text that is valid JSON: the same value and layout, with no control characters in its strings.
  var escapedAsDocument: String {
    replacingScalars { $0 == "\r" ? "" : $0.isControlCharacter && $0 != "\n" && $0 != "\t" ? $0.escape : nil }
  }

  private func replacingScalars(_ replacement: (Unicode.Scalar) -> String?) -> String {
    guard unicodeScalars.contains(where: { replacement($0) != nil }) else { return self }
    var result = ""
    for scalar in unicodeScalars {
      if let text = replacement(scalar) { result += text } else { result.unicodeScalars.append(scalar) }
    }
    return result
  }
}
