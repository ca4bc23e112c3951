import FoundationEssentials
import Profiles

extension Method {
  static let find: Method = Method(
    name: "find", parameters: Parameters.choosing + ["sort", "fields", "limit", "cursor"] + scope,
    disclosesContent: true
  ) { parameters, caller in
    var query = try parameters.query()
    query.order = try parameters.order()
    query.limit = try parameters.pageLimit()
    query.cursor = try parameters.optional("cursor", "the cursor of an earlier page", read: QueryCursor.init)
    let fields = try parameters.texts("fields")
    query.shownFields = fields ?? []
    return try caller.records(for: parameters).snapshot { try page(of: query, fields: fields, in: $0) }
  }

  static let count: Method = Method(
    name: "count", parameters: Parameters.choosing + scope, disclosesContent: true
  ) { parameters, caller in
    let groups = try caller.records(for: parameters).summarize(parameters.query(), as: Summary())
    return ["count": groups.first?.count ?? 0, "notes": groups.notes.map(\.fields)]
  }

  static let summarize: Method = Method(
    name: "summarize", parameters: Parameters.choosing + ["group"] + measures.map(\.name) + scope,
    disclosesContent: true
  ) { parameters, caller in
    let wanted = try measures.compactMap { name, measure in
      try parameters.text(name).map { (name: name, measure: measure($0)) }
    }
    let summary = Summary(by: try parameters.grouping(), measuring: wanted.map(\.measure))
    let groups = try caller.records(for: parameters).summarize(parameters.query(), as: summary)
    guard groups.count <= ServiceLimits.groupCount else {
      throw StoreError(
        .limitExceeded, "A summary may have \(ServiceLimits.groupCount) groups.",
        hint: "Group by a field with fewer values, or choose fewer records.")
    }
    let rows = groups.map { group in
      var row: JSONFields = ["group": group.key?.raw, "count": group.count]
      for (measure, value) in zip(wanted, group.measures) { row.add(measure.name, value?.raw) }
      return row
    }
    return ["groups": rows, "notes": groups.notes.map(\.fields)]
  }

  private static let measures: [(name: String, measure: @Sendable (String) -> Summary.Measure)] = [
    ("sum", { .sum($0) }), ("avg", { .average($0) }), ("min", { .minimum($0) }), ("max", { .maximum($0) }),
  ]

  /// A page is bounded in bytes as well as in records, since one record may have 64 MiB.
  private static func page(of query: Query, fields: [String]?, in snapshot: Snapshot) throws -> JSONFields {
    struct PageIsFull: Error {}
    var (rows, notes): ([JSONFields], [QueryNote]) = ([], [])
    var (byteCount, lastKey, isCut): (Int, String?, Bool) = (0, nil, false)
    do {
      notes = try snapshot.forEachRecord(matching: query) { record in
        guard byteCount < ServiceLimits.pageBytes else { throw PageIsFull() }
        var row: JSONFields = ["key": record.key, "revision": record.revision]
        row.add(document: try fields.map(record.json(ofFields:)) ?? record.json)
        rows.append(row)
        (byteCount, lastKey) = (byteCount + row.byteCount, record.key)
      }
    } catch is PageIsFull { isCut = true }
    let resumeAfter = isCut || rows.count == query.limit ? lastKey : nil
    // That record's read is logged already.
    let cursor = try resumeAfter.map { try snapshot.cursor(for: query, after: $0, isHandedOver: false) }
    return ["records": rows, "cursor": try cursor?.text(), "notes": notes.map(\.fields)]
  }
}

extension QueryCursor {
  fileprivate init?(_ json: JSONValue) {
    guard let encoded = json.stringBytes.flatMap({ Data(base64Encoded: Data($0)) }),
      let cursor = try? JSONDecoder().decode(QueryCursor.self, from: encoded)
    else { return nil }
    self = cursor
  }

  fileprivate func text() throws -> String { try JSONEncoder().encode(self).base64EncodedString() }
}

extension QueryNote {
  fileprivate var fields: JSONFields {
    ["code": cause.description, "field": field, "message": message, "hint": hint]
  }
}

extension Summary.Scalar {
  fileprivate var raw: RawJSON { RawJSON(Bytes(json)) }
}
