import Primitives

package struct KeyedDocument: Sendable {
  package let key: String
  /// JSON that has been checked.
  package let document: Bytes
}

/// The records of one file that a user imports, read one at a time.
package final class RecordFile {
  package enum Format: Sendable {
    /// Each value is a record, even an array.
    case jsonLines
    /// Each value is a record, except that an array holds records.
    case json
    case table
  }

  private enum Reader {
    case json(JSONReader)
    case table(TableRecords)
  }

  private let input: TextInput
  private let template: KeyTemplate?
  private let reader: Reader
  private var isEmpty: Bool = true

  /// Without a format the content decides. Without a template the file must be as export writes it.
  package init(_ source: any ByteSource, name: String, format: Format?, template: KeyTemplate?) throws {
    input = TextInput(source, name: name)
    self.template = template
    try input.fill(TableLayout.sampleLength)
    let start = input.unread.part(0..<min(input.unread.count, TableLayout.sampleLength))
    let isBlank = RawText(start).skippingSpace(from: 0) == start.count
    // A key without fields names one document, whatever that holds.
    let isOneDocument = template?.fields.isEmpty == true
    let chosen = format ?? (isOneDocument || Self.looksLikeJSON(start) ? .json : .table)
    if chosen == .table && !(isBlank && input.hasEnded) {
      reader = .table(try TableRecords(input, template: template, mayBeJSON: format == nil))
    } else {
      reader = .json(
        JSONReader(input, splitsArrays: chosen == .json && !isOneDocument, isWrapped: template == nil))
    }
  }

  /// Where the last record began.
  package var position: TextPosition { input.position() }

  /// What was assumed or passed over so far, for the user to see.
  package var notes: [String] {
    var notes = input.encodingNote.map { [$0] } ?? []
    if case .table(let table) = reader { notes += table.notes }
    if isEmpty { notes.append("\(input.name) holds no records.") }
    return notes
  }

  package func next() throws -> KeyedDocument? {
    do {
      let record: KeyedDocument? =
        switch reader {
        case .json(let json): try json.next().map(keyed)
        case .table(let table): try table.next()
        }
      if record != nil { isEmpty = false }
      return record
    } catch let fault as RecordFault {
      throw fault.reported(at: position)
    }
  }

  private func keyed(_ value: JSONValue) throws -> KeyedDocument {
    if let template { return KeyedDocument(key: try template.key(for: value), document: value.bytes) }
    // Any further member would be lost.
    let members = value.members
    guard members.count == 2, let key = members.first(where: { $0.name == "key" })?.value.string,
      let document = members.first(where: { $0.name == "value" })?.value
    else {
      throw RecordFault(
        #"is not of the form {"key":"…","value":…} that export writes"#,
        hint: "Say which fields make the key.", remedies: [.setKeyTemplate])
    }
    return KeyedDocument(key: key, document: document.bytes)
  }

  /// A later line counts too, so that JSON with a broken start is refused as JSON.
  private static func looksLikeJSON(_ start: UnsafeRawBufferPointer) -> Bool {
    let text = RawText(start)
    let first = text.skippingSpace(from: 0)
    if first == text.count { return true }
    if text[first] | 0x20 == 0x7B && !isTitleInBrackets(start.part(from: first)) { return true }
    // Before the first quote, no line can be part of a quoted cell. A brace that the quote does not
    // follow may start a cell, as in {6B29FC40-CA47}.
    let before = start[..<(start.offset(of: 0x22) ?? 0)]
    guard let brace = before.lastIndex(where: { !JSON.isSpace($0) }), brace > first else { return false }
    return text[brace] == 0x7B && (text[brace - 1] == 0x0A || text[brace - 1] == 0x0D)
  }

  /// Such as `[Report]`, `[2024] Patients` or `{Draft} Patients`.
  private static func isTitleInBrackets(_ line: UnsafeRawBufferPointer) -> Bool {
    let text = RawText(line)
    func isLetter(at offset: Int) -> Bool { (0x61...0x7A).contains(text[offset] | 0x20) }
    if text[0] == 0x5B && isLetter(at: text.skippingSpace(from: 1)) { return true }
    guard let end = line.firstIndex(where: { $0 | 0x20 == 0x7D || $0 == 0x22 || $0 == 0x0A }) else {
      return false
    }
    return text[end] | 0x20 == 0x7D && text[end + 1] == 0x20 && isLetter(at: end + 2)
  }
}
