import Primitives

/// The name that each column of a table has in its records, and which columns make the key.
struct TableColumns {
  struct Column {
    let name: String
    /// Its `"name":`.
    let label: Bytes
    /// A column without a name in the header is in a record only where it has a value.
    let isNamed: Bool
  }

  private(set) var all: [Column] = []
  /// For each field of the key; nil for one that is generated.
  let keyColumns: [Int?]
  private(set) var notes: [ImportNote] = []
  private let table: String
  private var taken: Set<String>

  init(of rows: any RowSource, template: KeyTemplate?) throws {
    table = rows.name
    var names = rows.header.names
    let matches = try (template?.fields ?? [KeyTemplate.Field("key")]).map { try Self.match($0, in: rows) }
    keyColumns = matches.map { $0?.column }
    // The template's spelling stands, so that files whose headers differ only in case give equal records.
    for case let (column, name)? in matches { names[column] = name }
    if template == nil {
      names = names.map { String(decoding: CSV.unguarded(Bytes($0.utf8)), as: UTF8.self) }
    }
    taken = Set(names)
    var occurrences: [String: Int] = [:]
    for name in names {
      occurrences[name, default: 0] += 1
      if name.isEmpty {
        addUnnamed()
      } else if let count = occurrences[name], count > 1 {
        let unique = claim("\(name)_\(count)")
        add(unique, isNamed: true)
        notes.append(
          ImportNote(
            "Column \(all.count) of \(table) repeats the name \"\(name)\"; it was kept as \"\(unique)\"."))
      } else {
        add(name, isNamed: true)
      }
    }
  }

  mutating func addUnnamed() { add(claim("column_\(all.count + 1)"), isNamed: false) }

  /// For an unnamed column that turned out to have values.
  func note(onUnnamed column: Int) -> ImportNote {
    ImportNote("Column \(column + 1) of \(table) has no name; it was kept as \"\(all[column].name)\".")
  }

  /// The columns that a name given by the user may mean: one that is spelled so, or else all that are alike.
  static func find(_ name: String, among names: [String]) -> [Int] {
    if let exact = names.firstIndex(of: name) { return [exact] }
    let folded = TableHeader.folded(name)
    let alike = names.indices.filter { !names[$0].isEmpty && TableHeader.folded(names[$0]) == folded }
    return Set(alike.map { names[$0] }).count == 1 ? [alike[0]] : alike
  }

  private static func match(_ field: KeyTemplate.Field, in rows: any RowSource) throws -> (
    column: Int, name: String
  )? {
    for (name, _) in field.names {
      let found = find(name, among: rows.header.names)
      if found.count == 1 { return (found[0], name) }
      guard found.count > 1 else { continue }
      let place = rows.header.line.map(rows.place) ?? rows.name
      throw StoreError(
        .invalidRecord, "More than one column at \(place) could be \"\(name)\".", advice: .spellKeyExactly)
    }
    guard !field.isGenerated else { return nil }
    throw StoreError(
      .invalidArgument,
      "The key needs \"\(field.spelling)\", which is not among the columns given for \(rows.name).",
      advice: .correctKey)
  }

  private mutating func claim(_ wanted: String) -> String {
    var name = wanted
    while !taken.insert(name).inserted { name += "_" }
    return name
  }

  private mutating func add(_ name: String, isNamed: Bool) {
    var label = Bytes()
    label.append(jsonString: name)
    all.append(Column(name: name, label: label + [0x3A], isNamed: isNamed))
  }
}
