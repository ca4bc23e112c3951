import Primitives

/// A user's file as UTF-8, a window at a time, with the place of every byte in it.
final class TextInput {
  private let decoder: TextDecoder
  private let buffer: InputBuffer
  /// The place of one consumed byte of the window. Lines are counted on from there, and only when the
  /// window moves or a place is asked for.
  private var counted: (offset: Int, position: TextPosition)

  init(_ source: any ByteSource, name: String?) {
    decoder = TextDecoder(source)
    buffer = InputBuffer(decoder)
    counted = (0, TextPosition(file: name))
  }

  var name: String { counted.position.file ?? "the input" }
  /// For the user, if the encoding had to be assumed.
  var encodingNote: String? {
    decoder.encoding == .windows1252 ? "\(name) is not UTF-8; it was read as Windows-1252." : nil
  }
  /// Valid until the next `fill` or `extend`.
  var unread: UnsafeRawBufferPointer { buffer.unread }
  var hasEnded: Bool { buffer.hasEnded }

  func consume(_ count: Int) { buffer.consume(count) }

  /// The place of an unread byte.
  func position(at offset: Int = 0) -> TextPosition {
    counted = (
      buffer.consumed.count, counted.position.advanced(over: buffer.consumed.part(from: counted.offset))
    )
    return counted.position.advanced(over: unread.part(0..<offset))
  }

  /// Reads until `count` bytes are unread, or the text ends.
  func fill(_ count: Int) throws {
    guard buffer.mustRead(for: count) else { return }
    counted = (0, position())
    do { try buffer.fill(count) } catch let fault as TextFault {
      throw StoreError(
        .unreadableText, "The text cannot be read at \(position(at: unread.count)): \(fault.cause).",
        hint: fault.hint, remedies: fault.remedies)
    }
    // Windows ends the files that `copy` has joined with a Ctrl-Z.
    if hasEnded && unread.last == 0x1A { buffer.dropLast() }
  }

  /// Doubles what is unread, for a record that goes on past it. Scanning again after each call thus
  /// stays linear, and no more than `limit` bytes are ever held.
  func extend(limit: Int) throws {
    guard unread.count <= limit else { throw tooLong }
    try fill(min(max(unread.count * 2, 1), limit + 1))
  }

  /// Consumes white space and the byte order marks of files joined together. Nil at the end of the text.
  func peekAfterSpace() throws -> UInt8? {
    var skipped = 0
    while true {
      try fill(TextEncoding.byteOrderMark.count)
      let text = RawText(unread)
      guard text.count > 0 else { return nil }
      let isAtMark = text[0] == 0xEF && unread.starts(with: TextEncoding.byteOrderMark)
      let count = isAtMark ? TextEncoding.byteOrderMark.count : text.skippingSpace(from: 0)
      guard count > 0 else { return text[0] }
      consume(count)
      skipped += count
      guard skipped <= JSON.maximumLength else { throw tooMuchSpace }
    }
  }

  var tooLong: StoreError {
    StoreError(
      .limitExceeded, "The record at \(position().lineDescription) is larger than 64 MiB, the limit.",
      hint: "Split it into smaller records, or look for a quote or bracket that is not closed.")
  }

  var tooMuchSpace: StoreError {
    StoreError(
      .limitExceeded, "More than 64 MiB of \(name) hold no record, which is the limit.",
      hint: "Check that this is the right input.")
  }
}

/// Reads one document, as `put` takes it.
package enum TextDocument {
  /// Checked JSON in UTF-8. Text that was in UTF-8 stays byte for byte, less a byte order mark.
  /// `note` hears what was assumed.
  package static func readJSON(from source: any ByteSource, name: String?, note: (String) -> Void = { _ in })
    throws -> Bytes
  {
    let input = TextInput(source, name: name)
    while !input.hasEnded { try input.extend(limit: JSON.maximumLength) }
    try JSON.validate(input.unread, from: input.position())
    if let assumed = input.encodingNote { note(assumed) }
    return input.unread.copied
  }
}

extension StoreError.Code {
  /// A file is not text, or its encoding is damaged, mixed or unknown.
  public static let unreadableText: Self = Self("unreadable_text", .input)
}
