import Primitives

/// Reads JSON values one after another, in bounded memory: JSON Lines, a document that spans lines, or
/// the elements of an array.
package final class JSONReader {
  private enum Place {
    case topLevel, arrayStart, afterElement
  }

  /// A wrapped document may have been doubled by escapes, and has its key beside it.
  static let maximumWrappedLength: Int = 2 * JSON.maximumLength + (64 << 10)

  private let input: TextInput
  private let splitsArrays: Bool
  private let isWrapped: Bool
  private var place: Place = .topLevel
  /// The last value stays unread until the next call, so that its position can be asked for.
  private var lastLength: Int = 0

  init(_ input: TextInput, splitsArrays: Bool, isWrapped: Bool) {
    self.input = input
    self.splitsArrays = splitsArrays
    self.isWrapped = isWrapped
  }

  /// For JSON Lines in which each line wraps a document.
  package convenience init(wrappedLines source: any ByteSource, name: String) {
    self.init(TextInput(source, name: name), splitsArrays: false, isWrapped: true)
  }

  /// Where the last value began.
  package var position: TextPosition { input.position() }

  /// The next value as it is spelled, except that its line ends are LF.
  package func next() throws -> JSONValue? {
    input.consume(lastLength)
    lastLength = 0
    guard try reachValue() else { return nil }
    lastLength = try input.measureJSON(isWrapped: isWrapped, adjusting: blamingItsLine)
    return JSONValue(trusted: input.unread.part(0..<lastLength).withUnixLineEnds)
  }

  private func reachValue() throws -> Bool {
    while let byte = try input.peekAfterSpace() {
      switch (place, byte) {
      case (.topLevel, 0x5B) where splitsArrays: place = .arrayStart
      case (.topLevel, _): return true
      case (_, 0x5D): place = .topLevel
      case (.arrayStart, _):
        place = .afterElement
        return true
      case (.afterElement, 0x2C):
        input.consume(1)
        guard try input.peekAfterSpace() != 0x5D else {
          throw input.failure(JSONFault(cause: .lastComma, offset: 0))
        }
        return true
      case (.afterElement, _): throw input.failure(JSONFault(cause: .commaOrBracketExpected, offset: 0))
      }
      input.consume(1)
    }
    guard place == .topLevel else { throw input.failure(JSONFault(cause: .endsEarly, offset: 0)) }
    return false
  }

  /// In JSON Lines, a line that is cut short shows only when the next record is read as its rest.
  private func blamingItsLine(_ fault: JSONFault) -> JSONFault {
    let text = RawText(input.unread)
    guard place == .topLevel, let lineEnd = input.unread.offset(of: 0x0A), lineEnd < fault.offset else {
      return fault
    }
    let next = text.skippingSpace(from: lineEnd)
    guard next == text.count || (text[next] == 0x7B && text[next - 1] == 0x0A) else { return fault }
    return JSONFault(cause: .endsEarly, offset: lineEnd)
  }
}

extension TextInput {
  /// Checks the value that the unread text starts with, reading more as needed, and returns its length.
  func measureJSON(isWrapped: Bool = false, adjusting adjust: (JSONFault) -> JSONFault = { $0 }) throws -> Int
  {
    while true {
      var validator = JSONValidator(unread, isWrapped: isWrapped)
      do {
        try validator.value()
        // A number that touches the end of the window may go on.
        if validator.offset < unread.count || hasEnded { return validator.offset }
      } catch {
        guard error.cause == .endsEarly, !hasEnded else { throw failure(adjust(error)) }
      }
      try extend(limit: isWrapped ? JSONReader.maximumWrappedLength : JSON.maximumLength)
    }
  }

  func failure(_ fault: JSONFault) -> StoreError { fault.reported(in: unread, from: position()) }
}

extension UnsafeRawBufferPointer {
  /// A copy in which CRLF and CR have become LF.
  var withUnixLineEnds: Bytes {
    guard offset(of: 0x0D) != nil else { return copied }
    var result = Bytes()
    var start = 0
    while let carriageReturn = offset(of: 0x0D, from: start) {
      result.append(raw: part(start..<carriageReturn))
      start = carriageReturn + 1
      if start == count || self[start] != 0x0A { result.append(0x0A) }
    }
    result.append(raw: part(from: start))
    return result
  }
}
