import Primitives

/// Gives each JSON value of a file its key. Without a template the values are as export writes them.
final class JSONRecords: RecordSource {
  /// Only so many records are searched for local spellings, since taking each apart would slow every import.
  private static let recordsSurveyed: Int = 200

  private let input: TextInput
  private let template: KeyTemplate?
  private let reader: JSONReader
  /// Takes the place of `reader` where the user has said where the records are.
  private let nested: NestedValues?
  /// Set if numbers and dates are converted. It has read all the values by then.
  private var typed: TypedFields?
  private let fields: FieldTable
  private var spellings: LocalSpellings = LocalSpellings(traits: TableTraits(), ignoring: nil)
  private var count: Int = 0
  /// Set if the first record seems to hold the real ones.
  private var envelope: RecordEnvelope?

  init(_ input: TextInput, splitsArrays: Bool, options: ReadingOptions) throws {
    self.input = input
    template = options.template
    reader = JSONReader(input, splitsArrays: splitsArrays, isWrapped: template == nil)
    nested = try options.recordPath.map { try NestedValues(at: $0, in: input, template: options.template) }
    fields = FieldTable(named: input.name)
    if let rules = options.types, template != nil {
      typed = try TypedFields(input, rules: rules, next: nextValue)
    }
  }

  var place: String { typed?.place ?? input.position().lineDescription }

  var notes: [ImportNote] { shapeNotes + (typed?.notes ?? spellings.notes(on: fields.names, of: input.name)) }

  /// Says where an item, such as a server's error in place of a page, had no records.
  var gap: String? {
    guard let nested, let place = nested.firstGap else { return nil }
    return "the item at \(place) has nothing at \(nested.path)"
  }

  private var shapeNotes: [ImportNote] {
    guard let envelope, count == 1 || envelope.isBundle else { return nested?.notes ?? [] }
    let text =
      envelope.isBundle
      ? "\(input.name) holds a FHIR Bundle, which was imported whole, as one record."
      : "\(input.name) was imported as one record, but holds a list of records."
    return [ImportNote(text, advice: .chooseRecords(path: envelope.path))]
  }

  func next(number: Int) throws -> KeyedDocument? {
    guard let value = try typed == nil ? nextValue() : typed?.next() else { return nil }
    count += 1
    if count <= Self.recordsSurveyed && typed == nil && template?.fields.isEmpty == false {
      spellings.add(fields.row(of: value, includingNumbers: false))
    }
    if count == 1 && nested == nil { envelope = RecordEnvelope(value, template: template) }
    do {
      guard let template else { return try Self.unwrapped(value) }
      return KeyedDocument(key: try template.key(for: value, number: number), document: value.bytes)
    } catch {
      guard count == 1, let found = envelope?.path ?? pathWithin(value) else { throw error }
      throw RecordFault(
        error.problem + ", but it holds records that have one", advice: .chooseRecords(path: found))
    }
  }

  private func nextValue() throws -> JSONValue? {
    if let nested { return try nested.next() }
    do { return try reader.next() } catch let error as StoreError where error == input.tooLong {
      let start = JSONValue(trusted: Bytes(input.unread.prefix(1 << 20)))
      guard let path = RecordEnvelope(start, template: template)?.path else { throw error }
      throw StoreError(error.code, error.message, advice: .chooseRecords(path: path))
    }
  }

  /// For a path that stops one step short, as `entry` does in a Bundle.
  private func pathWithin(_ value: JSONValue) -> String? {
    guard let nested, let template else { return nil }
    return RecordEnvelope.memberWithKey(in: value, template: template).map { "\(nested.path).\($0)" }
  }

  private static func unwrapped(_ value: JSONValue) throws(RecordFault) -> KeyedDocument {
    // Any further member would be lost.
    let members = value.members
    guard members.count == 2, let key = members.first(where: { $0.name == "key" })?.value.string,
      let document = members.first(where: { $0.name == "value" })?.value
    else {
      throw RecordFault(#"is not of the form {"key":"…","value":…} that export writes"#, advice: .giveKey)
    }
    return KeyedDocument(key: key, document: document.bytes)
  }
}
