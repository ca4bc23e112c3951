import Primitives

/// Tells a text's form by its start. It borrows the bytes.
struct TextStart {
  private let bytes: UnsafeRawBufferPointer
  private let text: RawText
  /// The first byte that is not white space.
  private let first: Int

  init(_ bytes: UnsafeRawBufferPointer) {
    self.bytes = bytes
    text = RawText(bytes)
    first = text.skippingSpace(from: 0)
  }

  var isBlank: Bool { first == text.count }

  /// `XML` or `HTML`. A table may have a title or a first column in angle brackets, and is neither.
  var markupLanguage: String? {
    guard text[first] == 0x3C else { return nil }
    let opening = bytes[first...].prefix(16).map { $0.isLetter ? $0 | 0x20 : $0 }
    if ["<!doctype html", "<html", "<table"].contains(where: { opening.starts(with: $0.utf8) }) {
      return "HTML"
    }
    if ["<?xml", "<!doctype"].contains(where: { opening.starts(with: $0.utf8) }) { return "XML" }
    let lineEnd = bytes[first...].firstIndex { $0 == 0x0A || $0 == 0x0D } ?? text.count
    let nextLine = text.skippingSpace(from: lineEnd)
    let hasEndTag = ["</", "/>"].contains { bytes.firstRange(of: $0.utf8) != nil }
    let goesOn = nextLine == text.count || text[nextLine] == 0x3C || !bytes[..<lineEnd].contains(0x3E)
    return hasEndTag && goesOn ? "XML" : nil
  }

  /// A later line counts too, so that JSON with a broken start is refused as JSON.
  var looksLikeJSON: Bool {
    if isBlank { return true }
    if text[first] | 0x20 == 0x7B && !Self.isTitleInBrackets(bytes.part(from: first)) { return true }
    // Before the first quote, no line can be part of a quoted cell. A brace that the quote does not
    // follow may start a cell, as in {6B29FC40-CA47}.
    let before = bytes[..<(bytes.offset(of: 0x22) ?? 0)]
    guard let brace = before.lastIndex(where: { !JSON.isSpace($0) }), brace > first else { return false }
    return text[brace] == 0x7B && (text[brace - 1] == 0x0A || text[brace - 1] == 0x0D)
  }

  /// Such as `[Report]`, `[2024] Patients` or `{Draft} Patients`.
  private static func isTitleInBrackets(_ line: UnsafeRawBufferPointer) -> Bool {
    let text = RawText(line)
    if text[0] == 0x5B && text[text.skippingSpace(from: 1)].isLetter { return true }
    guard let end = line.firstIndex(where: { $0 | 0x20 == 0x7D || $0 == 0x22 || $0 == 0x0A }) else {
      return false
    }
    return text[end] | 0x20 == 0x7D && text[end + 1] == 0x20 && text[end + 2].isLetter
  }
}
