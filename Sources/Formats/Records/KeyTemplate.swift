import FoundationEssentials
import Primitives

/// Makes a record's key from its fields, as in `{resourceType}/{id}`. `{{` and `}}` stand for braces.
///
/// `{name?}` may be empty, `{@row}` is the record's number and `{@uuid}` is random. A field that really has
/// such a name wins over that meaning.
package struct KeyTemplate: Sendable {
  struct Field: Sendable {
    enum Kind: Sendable {
      case required, optional, row, uuid
    }

    /// All that stands between the braces.
    let spelling: String
    let kind: Kind
    /// The names to look for, in order of preference. One with dots may also lead into the document.
    let names: [(text: String, path: JSONPath?)]
    /// The fixed text that follows the field.
    var suffix: Bytes = []

    var isGenerated: Bool { kind == .row || kind == .uuid }

    init(_ spelling: String) {
      self.spelling = spelling
      let isOptional = spelling.count > 1 && spelling.last == "?"
      kind = spelling == "@row" ? .row : spelling == "@uuid" ? .uuid : isOptional ? .optional : .required
      names = ([spelling] + (isOptional ? [String(spelling.dropLast()).trimmed()] : [])).map {
        ($0, $0.contains(".") ? JSONPath($0) : nil)
      }
    }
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
        fields.append(Field(name))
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

  /// Whether a record gets another key each time that it is imported.
  package var isRandom: Bool { fields.contains { $0.kind == .uuid } }

  /// `value` gives the text of the field with that index, or nil if the record has no such field.
  func key(ofRecord number: Int, value: (Int) throws(RecordFault) -> Bytes?) throws(RecordFault) -> String {
    var key = prefix
    for index in fields.indices {
      switch (try value(index), fields[index].kind) {
      case (let text?, let kind):
        guard !text.isEmpty || kind == .optional else { throw blankFault(fields[index], "is empty") }
        key += text
      case (nil, .required): throw fault(fields[index], "is missing")
      case (nil, .optional): break
      case (nil, .row): key += String(number).utf8
      case (nil, .uuid): key += UUID().text.utf8
      }
      key += fields[index].suffix
    }
    guard let text = String(validating: key, as: UTF8.self) else {
      throw RecordFault("has a key that is not valid Unicode", hint: "Correct the fields that the key uses.")
    }
    return text
  }

  func key(for document: JSONValue, number: Int) throws(RecordFault) -> String {
    try key(ofRecord: number) { index throws(RecordFault) in
      let field = fields[index]
      guard let found = try value(of: field, in: document) else { return nil }
      switch found.kind {
      case .string: return found.stringBytes ?? []
      case .number, .bool: return found.bytes
      case .null where field.kind == .optional: return nil
      case .null: throw blankFault(field, "is null")
      case .object, .array: throw fault(field, "is neither text nor a number")
      }
    }
  }

  private func value(of field: Field, in document: JSONValue) throws(RecordFault) -> JSONValue? {
    for name in field.names {
      if let member = document[name.text] { return member }
      guard let values = name.path.map(document.values(at:)), !values.isEmpty else { continue }
      guard values.count == 1 else { throw fault(field, "has several values") }
      return values[0]
    }
    return nil
  }

  private func blankFault(_ field: Field, _ problem: String) -> RecordFault {
    fault(field, problem, advice: fields.count > 1 ? .allowEmptyKeyPart(field: field.spelling) : .correctKey)
  }

  private func fault(_ field: Field, _ problem: String, advice: ImportAdvice = .correctKey) -> RecordFault {
    RecordFault("has no key: its field \"\(field.spelling)\" \(problem)", advice: advice)
  }
}
