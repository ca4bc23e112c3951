import Profiles

extension Method {
  static let put: Method = Method(
    name: "put", parameters: ["key", "value", "text", "ifRevision"] + scope, disclosesContent: false
  ) { parameters, caller in
    let revision = try caller.records(for: parameters).saveJSON(
      parameters.document(), forKey: parameters.key(), ifRevision: parameters.revision("ifRevision"))
    return ["revision": revision]
  }

  static let get: Method = Method(
    name: "get", parameters: ["key", "revision", "withText"] + scope, disclosesContent: true
  ) { parameters, caller in
    let withText = try parameters.isSet("withText")
    let (records, key) = (try caller.records(for: parameters), try parameters.key())
    let found: Record? =
      if let revision = try parameters.revision("revision") {
        try records.record(forKey: key, revision: revision)
      } else {
        try records.record(forKey: key)
      }
    guard let record = found else { return nil }
    var result = JSONFields(capacity: record.json.count + 64)
    result.add(document: record.json, alwaysAsText: withText)
    result.add("revision", record.revision)
    return result
  }

  static let delete: Method = Method(
    name: "delete", parameters: ["key", "ifRevision"] + scope, disclosesContent: false
  ) { parameters, caller in
    let wasThere = try caller.records(for: parameters).delete(
      forKey: parameters.key(), ifRevision: parameters.revision("ifRevision"))
    return ["deleted": wasThere]
  }

  static let info: Method = Method(
    name: "info", parameters: ["key"] + scope, disclosesContent: false
  ) { parameters, caller in
    try caller.records(for: parameters).info(forKey: parameters.key())?.fields
  }

  static let list: Method = Method(
    name: "list", parameters: ["prefix", "limit", "cursor"] + scope, disclosesContent: false
  ) { parameters, caller in
    let limit = try parameters.pageLimit()
    let found = try caller.records(for: parameters).list(
      withPrefix: parameters.text("prefix") ?? "", after: parameters.text("cursor"), limit: limit + 1)
    let page = found.prefix(limit)
    return ["records": page.map(\.fields), "cursor": found.count > limit ? page.last?.key : nil]
  }
}

extension Parameters {
  func pageLimit() throws -> Int {
    try number("limit", in: 1...ServiceLimits.pageCount) ?? ServiceLimits.pageCount
  }
}

extension RecordInfo {
  fileprivate var fields: JSONFields {
    ["key": key, "revision": revision, "size": size, "modified": modified]
  }
}
