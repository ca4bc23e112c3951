import SecureStorage

extension Command {
  static let find: Command = Command(
    name: "find", operands: "[PREFIX]", summary: "Search, sort, count and summarize records",
    details: """
      A record must meet every --where and --filter; without any, every record does. A condition is a dotted field, \
      one of = != < <= > >=, and a value. At an array a number picks one element, and otherwise any element may \
      match. Numbers compare as numbers, also where a text spells one, and ISO 8601 dates as dates: =2024-03-10 is \
      that whole day. A value in double quotes is only a text. != also holds where the field is absent.

      An expression joins conditions with and, or, not and parentheses. It also has FIELD in (VALUE, ...), FIELD \
      exists, FIELD[EXPR] for one element of an array, and mentions TEXT for a whole id in the key or any text. \
      FIELD contains TEXT, FIELD like TEXT (with % for any run of characters) and FIELD matches WORDS ignore case \
      and accents.

      Ties sort by key, and records without the field come last. For the next page give the last key to --after. \
      With --json a summary has group, count, and sum, avg, min or max. A note on stderr says when a field is in no \
      record, or its values are not of the kind asked for.

      It prints as export does, and logs the prefix, the fields and the keys that it prints. It uses the index that \
      narrows the search most, among those whose prefix PREFIX starts with, and otherwise reads every record.
      """,
    flags: Flag.choosing + [.sort, .findLimit, .findAfter] + Flag.recordLayout + [.count] + Flag.summarizing
      + [.explain] + Flag.owner,
    examples: [
      "secstore find Patient/ --where address.city=Leeds --where 'birthDate<1960-01-01'",
      "secstore find Observation/ --where 'valueQuantity.value>=140' --count",
      "secstore find Patient/ --filter 'name.family like munoz' --fields name.family,birthDate --format table",
      "secstore find Observation/ --sort effectiveDateTime:desc --limit 50 --keys",
      "secstore find Observation/ --group effectiveDateTime:month --avg valueQuantity.value",
    ]
  ) { context in
    let arguments = context.arguments
    var query = try arguments.query(prefix: arguments[0])
    query.order = arguments.values(.sort).map(Query.Order.init(argument:))
    query.limit = try arguments.number(.findLimit)
    let summary = arguments.summary() ?? (arguments.has(.count) ? Summary() : nil)
    try arguments.refuseWhatASummaryIgnores()
    let printer = try RecordPrinter(context)
    query.shownFields = printer.fields
    if query.filters.isEmpty && query.prefix.contains(where: "=<>".contains) {
      context.messages.note("That is taken as a prefix of keys. A condition goes after --where.")
    }
    try context.records().snapshot { snapshot in
      if arguments.has(.explain) {
        return try context.print(
          summary.map { try snapshot.explain(query, as: $0) } ?? snapshot.explain(query))
      }
      if let summary {
        let groups = try snapshot.summarize(query, as: summary)
        try context.print(groups.values, of: summary)
        return try context.show(groups.notes)
      }
      query.cursor = try arguments.value(.findAfter).map {
        try snapshot.cursor(for: query, after: $0, isHandedOver: false)
      }
      try context.show(printer.print(query, in: snapshot))
    }
  }
}

extension Arguments {
  fileprivate func refuseWhatASummaryIgnores() throws {
    for summarizing in [.count] + Flag.summarizing {
      for other in [.findLimit, .findAfter, .sort] + Flag.recordLayout
      where other.name != Flag.findFormat.name {
        try requireAtMostOne(of: summarizing, other)
      }
    }
  }
}

extension Context {
  fileprivate func print(_ plan: QueryPlan) throws {
    let fields: JSONFields = [
      "plan": plan.index == nil ? "scan" : "index", "index": plan.index?.name,
      "indexes": plan.indexes.map(\.name),
      "covered": plan.isCovered, "sorted": plan.isSortedByIndex,
    ]
    try print(fields, text: plan.description)
    try output.flush()
    if plan.isCovered { messages.note("The index decides which records match.") }
    if plan.isSortedByIndex { messages.note("The index gives the order.") }
  }
}

extension Query.Order {
  fileprivate init(argument: String) {
    let (field, suffix) = argument.splittingSuffix(oneOf: ["asc", "desc"])
    self = suffix == "desc" ? .descending(field) : .ascending(field)
  }
}

extension Flag {
  fileprivate static let sort: Flag = Flag(
    "--sort", value: "FIELD[:desc]", "Sort by this field, lowest first unless :desc", isRepeatable: true)
  fileprivate static let findLimit: Flag = Flag("--limit", value: "N", "Print at most this many")
  fileprivate static let findAfter: Flag = Flag(
    "--after", value: "KEY", "Go on behind this record, as it is now")
  static let count: Flag = Flag("--count", "Print only how many match")
  fileprivate static let explain: Flag = Flag("--explain", "Print only which index is used, if any")
}
