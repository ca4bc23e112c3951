import SecureStorage

extension Flag {
  /// The flags that choose records by their content.
  static let choosing: [Flag] = [condition, expression, numericDates]

  fileprivate static let condition: Flag = Flag(
    "--where", value: "CONDITION", "Such as 'age>=18'. Quote it for the shell", isRepeatable: true)
  fileprivate static let expression: Flag = Flag(
    "--filter", value: "EXPR", "Such as 'age >= 18 and (city = Leeds or note contains visit)'",
    isRepeatable: true)
  fileprivate static let numericDates: Flag = Flag(
    "--dates-as", value: "foundation|unix|unix-ms",
    "Where a date is asked for, read numbers as seconds since 2001, or seconds or milliseconds since 1970")
}

extension Arguments {
  /// The records under `prefix` that the flags of `Flag.choosing` ask for.
  func query(prefix: String) throws -> Query {
    let filters =
      try values(.condition).map(Filter.init(parsing:)) + values(.expression).map(Filter.init(expression:))
    var query = Query(prefix: prefix, where: filters)
    query.numericDates = value(.numericDates).flatMap(Query.NumericDates.init)
    return query
  }
}

extension Context {
  /// After the result, on stderr. With `--json` each is a warning whose code is the cause.
  func show(_ notes: [QueryNote]) throws {
    try output.flush()
    for note in notes {
      guard isJSON else {
        messages.note("\(note.message) \(note.commandHint)")
        continue
      }
      messages.warn(
        StoreError(StoreError.Code(note.cause.description, .input), note.message, hint: note.commandHint))
    }
  }
}

extension QueryNote {
  fileprivate var commandHint: String {
    switch cause {
    case .notANumber: "\(hint) For a table with decimal commas, import --types converts them."
    case .notADate: "\(hint) For a table with other dates, import --types converts them."
    case .numberForDate: "Say how they count time with --dates-as foundation, unix or unix-ms."
    case .absentIsNotNull: "To find both, use --filter \("not \(field) exists".shellQuoted)."
    default: hint
    }
  }
}
