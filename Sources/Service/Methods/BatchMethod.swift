import FoundationEssentials
import Profiles

extension Method {
  /// The whole transaction arrives in one request, so the store's write lock never waits for a client.
  static let batch: Method = Method(
    name: "batch", parameters: ["operations"] + scope, disclosesContent: false
  ) { parameters, caller in
    let operations = try parameters.required("operations", Parameters.operations)
    let results = try caller.records(for: parameters).transaction { transaction in
      try operations.map { try $0.apply(to: transaction) }
    }
    return ["results": results]
  }
}

/// One step of a batch.
private enum Operation {
  case put(key: String, document: Data, ifRevision: UInt64?)
  case delete(key: String, ifRevision: UInt64?)
  /// Changes nothing, but fails the batch unless the record is at this revision.
  case check(key: String, revision: UInt64)

  init(_ json: JSONValue) throws {
    let name = json["op"]?.string
    let names = ["op", "key", "ifRevision"] + (name == "put" ? ["value", "text"] : [])
    let step = try Parameters(json, allowing: names)
    self =
      switch name {
      case "put":
        try .put(key: step.key(), document: step.document(), ifRevision: step.revision("ifRevision"))
      case "delete": try .delete(key: step.key(), ifRevision: step.revision("ifRevision"))
      case "check": try .check(key: step.key(), revision: step.required("ifRevision", Parameters.revision))
      default: throw Fault.invalidParameters(#""op" must be put, delete or check."#)
      }
  }

  func apply(to transaction: Transaction) throws -> JSONFields {
    switch self {
    case .put(let key, let document, let revision):
      return ["revision": try transaction.saveJSON(document, forKey: key, ifRevision: revision)]
    case .delete(let key, let revision):
      return ["deleted": try transaction.delete(forKey: key, ifRevision: revision)]
    case .check(let key, let revision):
      guard try transaction.info(forKey: key)?.revision ?? 0 != revision else { return .empty }
      throw StoreError.changed(key)
    }
  }
}

extension Parameters {
  fileprivate func operations(_ name: String) throws -> [Operation]? {
    let steps = try optional(name, "an array of at most \(ServiceLimits.batchCount) objects") {
      $0.kind == .array ? $0.elements(atMost: ServiceLimits.batchCount) : nil
    }
    return try steps?.enumerated().map { index, step in
      do { return try Operation(step) } catch let fault as Fault {
        throw Fault(.invalidParameters, fault.cause.preceded(by: "Operation \(index + 1):"))
      }
    }
  }
}
