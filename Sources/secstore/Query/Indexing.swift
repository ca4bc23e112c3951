import SecureStorage

extension Command {
  static let indexAdd: Command = Command(
    name: "index add", operands: "NAME", summary: "Make find fast on one field",
    details: """
      The index is sealed in the catalog, covers each owner's records apart, and changes in the same transaction \
      as they do. With --unique, a save that would give two records of one owner the same value exits 6.
      """,
    flags: [.indexPrefix, .field, .unique],
    examples: ["secstore index add by-city --prefix Patient/ --field address.city"]
  ) { context in
    let arguments = context.arguments
    let index = Index(
      arguments[0], prefix: arguments.value(.indexPrefix) ?? "", field: arguments.value(.field) ?? "",
      isUnique: arguments.has(.unique))
    guard try context.store().addIndex(index) else {
      throw StoreError(
        .alreadyExists, "The index \"\(index.name)\" exists already.", hint: "There is nothing to do.")
    }
    try context.report(index.fields, "Added the index \"\(index.name)\".")
  }

  static let indexList: Command = Command(
    name: "index ls", summary: "List the indexes",
    details: "With --json each line has name, prefix, field and unique.",
    examples: ["secstore index ls"]
  ) { context in
    let indexes = try context.store().indexes()
    guard !context.isJSON else { return try indexes.map(\.fields).forEach(context.output.json) }
    try context.output.table(
      indexes.map {
        [$0.name, "prefix \"\($0.prefix)\"", "field \($0.field)"] + ($0.isUnique ? ["unique"] : [])
      })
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
  fileprivate var fields: JSONFields { ["name": name, "prefix": prefix, "field": field, "unique": isUnique] }
}

extension Flag {
  fileprivate static let indexPrefix: Flag = Flag(
    "--prefix", value: "PREFIX", "Only the records whose keys start with this. Default: all")
  fileprivate static let field: Flag = Flag(
    "--field", value: "FIELD", "A dotted path, such as a.b", isRequired: true)
  fileprivate static let unique: Flag = Flag("--unique", "Refuse two records with the same value")
}
