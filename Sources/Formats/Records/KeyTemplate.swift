import Primitives

/// Makes a record's key from its fields, as in `{resourceType}/{id}`. `{{` and `}}` stand for braces.
package struct KeyTemplate: Sendable {
  struct Field: Sendable {
    let name: String
    /// Set where the name has dots, and so may also lead into the document.
    let path: JSONPath?
    /// The fixed text that follows the field.
    var suffix: Bytes = []
  }

  private let prefix: Bytes
  let fields: [Field]

  package init(_ text: String) throws {
    let malformed = StoreError(
      .invalidArgument, "The key template is empty, or has a brace that does not enclose a field's name.",
      hint: "Write it like '{resourceType}/{id}', and {{ or }} for a brace itself.")
    let (open, close) = (UInt8(ascii: "{"), UInt8(ascii: "}"))
    var prefix = Bytes()
    var fields: [Field] = []
    var rest = Bytes(text.utf8)[...]
    while let byte = rest.popFirst() {
      if byte == open && rest.first != open {
        guard let end = rest.firstIndex(of: close), !rest[..<end].contains(open) else { throw malformed }
        let name = String(decoding: rest[..<end], as: UTF8.self).trimmed(where: \.isSpace)
        guard !name.isEmpty else { throw malformed }
        fields.append(Field(name: name, path: name.contains(".") ? JSONPath(name) : nil))
        rest = rest[(end + 1)...]
        continue
      }
      guard byte != open && byte != close || rest.popFirst() == byte else { throw malformed }
      if fields.isEmpty { prefix.append(byte) } else { fields[fields.count - 1].suffix.append(byte) }
    }
    guard !text.isEmpty else { throw malformed }
    self.prefix = prefix
    self.fields = fields
  }

  /// `value` gives the text of the field with that index.
  func key(value: (Int) throws(RecordFault) -> Bytes) throws(RecordFault) -> String {
    var key = prefix
    for index in fields.indices {
      let text = try value(index)
      guard !text.isEmpty else { throw fault(fields[index], "is empty") }
      key += text
      key += fields[index].suffix
    }
    guard let text = String(validating: key, as: UTF8.self) else {
      throw RecordFault("has a key that is not valid Unicode", hint: "Correct the fields that the key uses.")
    }
    return text
  }

  func key(for document: JSONValue) throws(RecordFault) -> String {
    try key { index throws(RecordFault) in
      let field = fields[index]
      var found = document[field.name]
      if found == nil, let path = field.path {
        let values = document.values(at: path)
        guard values.count < 2 else { throw fault(field, "has several values") }
        found = values.first
      }
      guard let found else { throw fault(field, "is missing") }
      switch found.kind {
      case .string: return found.stringBytes ?? []
      case .number, .bool: return found.bytes
      case .null: throw fault(field, "is null")
      case .object, .array: throw fault(field, "is neither text nor a number")
      }
    }
  }

  private func fault(_ field: Field, _ problem: String) -> RecordFault {
    RecordFault(
      "has no key: its field \"\(field.name)\" \(problem)",
      hint: "Correct the record, or make the key from fields that every record has.",
      remedies: [.setKeyTemplate])
  }
}

/// What is wrong with one record of a file. The reader adds the place.
struct RecordFault: Error {
  /// Completes "The record at line 3 …".
  let problem: String
  let hint: String
  let remedies: [Remedy]

  init(_ problem: String, hint: String, remedies: [Remedy] = []) {
    self.problem = problem
    self.hint = hint
    self.remedies = remedies
  }

  func reported(at position: TextPosition) -> StoreError {
    StoreError(
      .invalidRecord, "The record at \(position.lineDescription) \(problem).", hint: hint, remedies: remedies)
  }
}

extension StoreError.Code {
  /// A record of an imported file has no key, or a table is broken or ambiguous. The message gives the line.
  public static let invalidRecord: Self = Self("invalid_record", .input)
}
