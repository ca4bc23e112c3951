extension Unicode.Scalar {
  /// A tab or a space of any width, zero included.
  package var isSpace: Bool {
    self == "\t" || self == "\u{200B}" || properties.generalCategory == .spaceSeparator
  }

  package var isSpaceOrNewline: Bool { properties.isWhitespace || self == "\u{200B}" }
}

extension StringProtocol {
  /// Without the unwanted scalars at either end. It goes by scalars, since a space and a mark after it are
  /// one `Character`.
  package func trimmed(where isUnwanted: (Unicode.Scalar) -> Bool = \.isSpaceOrNewline) -> String {
    let scalars = unicodeScalars
    guard let first = scalars.firstIndex(where: { !isUnwanted($0) }),
      let last = scalars.lastIndex(where: { !isUnwanted($0) })
    else { return "" }
    return String(String.UnicodeScalarView(scalars[first...last]))
  }
}
