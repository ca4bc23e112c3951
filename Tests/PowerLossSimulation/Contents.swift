import Foundation
import Primitives
import SecureStorage

package typealias Records = [String: Data]

/// All that a user can see of a store, by name: `record.1`, `ada/record.1`, `index/by-step`.
///
/// A new kind of content needs a name, and a line in `SecureStore.contents()` that reads it.
typealias Contents = [String: Data]

/// Whose records a step works on.
package enum Owner: String, CaseIterable, Sendable {
  case nobody, ada, ben

  var id: UUID? {
    switch self {
    case .nobody: nil
    case .ada: UUID(uuidString: "00000000-0000-4000-8000-000000000ADA")
    case .ben: UUID(uuidString: "00000000-0000-4000-8000-000000000BE2")
    }
  }

  /// Stands for the refusal of all that is written for an erased user.
  var erasedName: String { "erased/\(rawValue)" }

  var keys: [String] { (0..<(self == .nobody ? 14 : 4)).map { "record.\($0)" } }

  func name(of key: String) -> String { self == .nobody ? key : "\(rawValue)/\(key)" }

  func records(in store: SecureStore) -> any RecordStore {
    guard let id else { return store }
    return store.records(ownedBy: id)
  }
}

extension Index {
  static let byStep: Index = Index("by-step", field: "step")

  var nameInContents: String { "index/\(name)" }
}

extension String {
  static let filePrefix: String = "file."
  static let historyPrefixes: [String] = [filePrefix, "record.1"]
  static let fileKeys: [String] = [filePrefix + "0", filePrefix + "1"]

  /// The name that stands for a rule to keep history.
  var ruleName: String { "rule/\(self)" }

  func nameOfVersion(_ number: Int) -> String { "history/\(number)/\(self)" }
}

extension Contents {
  /// Adds, as old versions, what has changed since `before` under a prefix that has history.
  mutating func keepVersions(since before: Contents) {
    for (name, old) in before where self[name] != old && !name.hasPrefix("history/") {
      guard
        String.historyPrefixes.contains(where: {
          before[$0.ruleName] != nil && name.lastPathPart.hasPrefix($0)
        })
      else { continue }
      self[name.nameOfVersion(versionNames(of: name).count)] = old
    }
  }

  func versionNames(of name: String) -> [String] {
    Array((0...).lazy.map(name.nameOfVersion).prefix { self[$0] != nil })
  }

  /// How many chunks its stored files and their old versions need.
  var chunkCount: Int {
    filter { String.fileKeys.contains($0.key.lastPathPart) }.values.reduce(0) {
      $0 + ($1.count > Machine.largeFileBytes / 2 ? 2 : 1)
    }
  }
}

extension SecureStore {
  func contents() throws -> Contents {
    var contents: Contents = [:]
    for owner in Owner.allCases {
      for (key, json) in try owner.records(in: self).allRecords() { contents[owner.name(of: key)] = json }
    }
    for key in String.fileKeys where contents[key] != nil { contents[key] = try loadFile(forKey: key) }
    for rule in try historyRules() {
      contents[rule.prefix.ruleName] = Data()
      for owner in Owner.allCases { try readVersions(of: owner, under: rule.prefix, into: &contents) }
    }
    for owner in Owner.allCases {
      guard let id = owner.id, try opened().database.read({ try ErasedUsers.contains(id, in: $0.catalog) })
      else { continue }
      contents[owner.erasedName] = Data()
    }
    for index in try indexes() { contents[index.nameInContents] = Data() }
    return contents
  }

  private func readVersions(of owner: Owner, under prefix: String, into contents: inout Contents) throws {
    try owner.records(in: self).snapshot { snapshot in
      for key in owner.keys + String.fileKeys where key.hasPrefix(prefix) {
        let versions = try snapshot.history(forKey: key).filter { !$0.isCurrent && !$0.isDeletion }
        for (number, version) in versions.enumerated() {
          contents[owner.name(of: key).nameOfVersion(number)] =
            try String.fileKeys.contains(key)
            ? snapshot.loadFile(forKey: key, revision: version.revision)
            : snapshot.record(forKey: key, revision: version.revision)?.json
        }
      }
    }
  }
}

extension RecordStore {
  package func allRecords() throws -> Records {
    try snapshot { snapshot in
      try snapshot.keys().reduce(into: [:]) { $0[$1] = try snapshot.loadJSON(forKey: $1) }
    }
  }
}
