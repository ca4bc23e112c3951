import SecureStorage

extension Command {
  static let indexAdd: Command = Command(
    name: "index add", operands: "NAME", summary: "Make find fast on some fields",
    details: """
      The index is encrypted in the catalog, covers each owner's records apart, and changes in the same transaction \
      as they do. With --unique, a save that would give two records of one owner the same values exits 6.

      Of several fields, give first those that are asked to equal something, and last the one that is sorted by. \
      Such an index, or one with --words, moves the store to format 2, which release 1 cannot open.
      """,
    flags: [.indexPrefix, .field, .unique, .words],
    examples: [
      "secstore index add by-city --prefix Patient/ --field address.city",
      "secstore index add timeline --prefix Observation/ --field subject.reference --field effectiveDateTime",
      "secstore index add notes --field note.text --words",
    ]
  ) { context in
    let arguments = context.arguments
    let (name, prefix, fields) = (arguments[0], arguments.value(.indexPrefix) ?? "", arguments.values(.field))
    try arguments.requireAtMostOne(of: .unique, .words)
    guard fields.count == 1 || !arguments.has(.words) else {
      throw StoreError.usage("--words takes one --field.", hint: "Add an index for each field.")
    }
    let index =
      arguments.has(.words)
      ? Index(name, prefix: prefix, wordsOf: fields[0])
      : Index(name, prefix: prefix, fields: fields, isUnique: arguments.has(.unique))
    guard try context.store().addIndex(index) else {
      throw StoreError(
        .alreadyExists, "The index \"\(index.name)\" exists already.", hint: "There is nothing to do.")
    }
    try context.report(index.jsonFields, "Added the index \"\(index.name)\".")
  }

  static let indexList: Command = Command(
    name: "index ls", summary: "List the indexes",
    details:
      "With --json each line has name, prefix, field and unique. An index on several fields or by word also has fields and words.",
    examples: ["secstore index ls"]
  ) { context in
    let indexes = try context.store().indexes()
    guard !context.isJSON else { return try indexes.map(\.jsonFields).forEach(context.output.json) }
    try context.output.list(
      indexes.map {
        [$0.name, "prefix \"\($0.prefix)\"", "field \($0.fields.joined(separator: ", "))"]
          + ($0.isUnique ? ["unique"] : $0.isByWord ? ["words"] : [])
      }, header: ["NAME", "COVERS", "ON", "KIND"])
  }

  static let indexRemove: Command = Command(
    name: "index rm", operands: "NAME", summary: "Remove an index, leaving the records as they are",
    examples: ["secstore index rm by-city"]
  ) { context in
    try context.store().removeIndex(named: context.arguments[0])
    try context.report(["removed": context.arguments[0]])
  }
}

extension Index {
  fileprivate var jsonFields: JSONFields {
    var json: JSONFields = ["name": name, "prefix": prefix, "field": field, "unique": isUnique]
    guard fields.count > 1 || isByWord else { return json }
    json.add("fields", fields)
    json.add("words", isByWord)
    return json
  }
}

extension Flag {
  fileprivate static let indexPrefix: Flag = Flag(
    "--prefix", value: "PREFIX", "Only the records whose keys start with this. Default: all")
  fileprivate static let field: Flag = Flag(
    "--field", value: "FIELD", "A dotted path, such as a.b", isRepeatable: true, isRequired: true)
  fileprivate static let words: Flag = Flag("--words", "List the words of the field, for matches")
  fileprivate static let unique: Flag = Flag("--unique", "Refuse two records with the same value")
}
