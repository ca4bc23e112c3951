import Profiles

extension Method {
  static let history: Method = Method(
    name: "history", parameters: ["key"] + scope, disclosesContent: false
  ) { parameters, caller in
    let versions = try caller.records(for: parameters).history(forKey: parameters.key()).map {
      ["revision": $0.revision, "modified": $0.modified, "deleted": $0.isDeletion] as JSONFields
    }
    return ["versions": versions]
  }

  static let revert: Method = Method(
    name: "revert", parameters: ["key", "revision"] + scope, disclosesContent: false
  ) { parameters, caller in
    let revision = try caller.records(for: parameters).revert(
      forKey: parameters.key(), toRevision: parameters.revision("revision"))
    return ["revision": revision]
  }
}
