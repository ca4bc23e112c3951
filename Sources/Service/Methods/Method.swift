import Profiles

/// Something that a client can call.
struct Method: Sendable {
  static let all: [Method] = [
    .login, .logout, .whoami, .ping,
    .put, .get, .delete, .info, .list, .batch, .history, .revert,
    .find, .count, .summarize,
    .beginFile, .appendFile, .commitFile, .cancelFile, .fileInfo, .readFile,
    .watch, .unwatch,
  ]

  /// The parameters that choose whose records are meant, for `Caller.records(for:)`.
  static let scope: [String] = ["private"]

  private static let byName: [String: Method] = Dictionary(all.map { ($0.name, $0) }) { first, _ in first }

  let name: String
  /// The names that it takes.
  let parameters: [String]
  /// Whether its reply has to wait for the audit log. Such a method must change nothing.
  let disclosesContent: Bool
  let run: @Sendable (Parameters, Caller) throws -> JSONFields?

  static func named(_ name: String) throws(Fault) -> Method {
    if let method = byName[name] { return method }
    let hint = "The methods are: \(all.map(\.name).joined(separator: ", "))."
    throw Fault(.methodNotFound, StoreError(.unknownMethod, "There is no such method.", hint: hint))
  }
}

extension JSONFields {
  /// The result of a method that has nothing to tell.
  static var empty: JSONFields { JSONFields(capacity: 2) }
}
