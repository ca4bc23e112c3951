import SecureStorage

extension Command {
  static let find: Command = Command(
    name: "find", operands: "[PREFIX]", summary: "Print the records whose fields meet every condition",
    details: """
      A condition is a dotted field, one of = != < <= > >=, and a value. At an array a number picks one element, \
      and otherwise any element may match. Numbers compare as numbers, also where a text spells one; a value in \
      double quotes is only a text. != also holds where the field is absent.

      It prints as export does, in byte order of the keys, and logs the keys that it prints. It uses an index on \
      one of the fields if PREFIX starts with that index's prefix, and otherwise reads every record under PREFIX.
      """,
    flags: [.condition, .count, .explain, .findLimit] + Flag.owner,
    examples: [
      "secstore find Patient/ --where address.city=Leeds --where 'birthDate<1960-01-01'",
      "secstore find Observation/ --where 'valueQuantity.value>=140' --count",
    ]
  ) { context in
    let arguments = context.arguments
    try arguments.requireAtMostOne(of: .count, .findLimit)
    let (prefix, filters) = (arguments[0], try arguments.values(.condition).map(Filter.init(parsing:)))
    let limit: Int? = try arguments.number(.findLimit)
    if filters.isEmpty && prefix.contains(where: "=<>".contains) {
      context.messages.note("That is taken as a prefix of keys. A condition goes after --where.")
    }
    try context.records().snapshot { snapshot in
      if arguments.has(.explain) {
        let index = try snapshot.explain(withPrefix: prefix, where: filters).index
        return try context.print(
          ["plan": index == nil ? "scan" : "index", "index": index?.name],
          text: index.map { "index \($0.name) on \($0.field)" } ?? "scan of every record under the prefix")
      }
      if arguments.has(.count) {
        let count = try snapshot.count(withPrefix: prefix, where: filters)
        return try context.print(["count": count], text: String(count))
      }
      try snapshot.forEachRecord(withPrefix: prefix, where: filters, limit: limit) { record in
        var line = Bytes()
        line.append(exportLineOf: record)
        try context.output.document(line)
      }
    }
  }
}

extension Flag {
  fileprivate static let condition: Flag = Flag(
    "--where", value: "CONDITION", "Such as 'age>=18'. Quote it for the shell", isRepeatable: true)
  fileprivate static let count: Flag = Flag("--count", "Print only how many match")
  fileprivate static let explain: Flag = Flag("--explain", "Print only which index is used, if any")
  fileprivate static let findLimit: Flag = Flag("--limit", value: "N", "Print at most this many")
}
