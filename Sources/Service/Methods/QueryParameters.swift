import Profiles

extension Parameters {
  /// The parameters that choose records by their keys and content.
  static let choosing: [String] = ["prefix", "filter", "where", "datesAs"]

  func query() throws -> Query {
    let expression = try text("filter").map(Filter.init(expression:))
    // Values travel apart from the expression here, so a client need not quote what a person typed.
    let equalities = try optional("where", "an object of fields, each with one plain value") { json in
      json.distinctMembers.flatMap { members -> [Filter]? in
        let filters = members.sorted { $0.key < $1.key }.compactMap { field, value in
          Filter.Value(scalar: value).map { Filter(field, .equal, $0) }
        }
        return filters.count == members.count ? filters : nil
      }
    }
    let filters = [expression].compactMap { $0 } + (equalities ?? [])
    var query = Query(prefix: try text("prefix") ?? "", where: filters)
    query.numericDates = try optional("datesAs", "foundation, unix or unix-ms") {
      $0.string.flatMap(Query.NumericDates.init)
    }
    return query
  }

  /// Each is `FIELD`, `FIELD:asc` or `FIELD:desc`.
  func order() throws -> [Query.Order] {
    try (texts("sort") ?? []).map { text in
      let (field, direction) = text.splittingSuffix(oneOf: ["asc", "desc"])
      return direction == "desc" ? .descending(field) : .ascending(field)
    }
  }

  /// `FIELD`, or `FIELD:day` and the like.
  func grouping() throws -> Summary.Grouping? {
    try text("group").map { text in
      let (field, period) = text.splittingSuffix(oneOf: ["day", "month", "year"])
      return Summary.Grouping(field, per: period.flatMap(Summary.Period.init))
    }
  }
}

extension Filter.Value {
  fileprivate init?(scalar json: JSONValue) {
    if json.kind == .null {
      self = .null
    } else if let truth = json.bool {
      self.init(truth)
    } else if let text = json.shortText {
      self.init(text)
    } else if let integer = json.integer {
      self.init(integer)
    } else if json.kind == .number, let number = Double(String(decoding: json.bytes, as: UTF8.self)) {
      self.init(number)
    } else {
      return nil
    }
  }
}
