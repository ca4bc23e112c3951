import Foundation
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

extension SecureStore {
  func contents() throws -> Contents {
    var contents: Contents = [:]
    for owner in Owner.allCases {
      for (key, json) in try owner.records(in: self).allRecords() { contents[owner.name(of: key)] = json }
    }
    for index in try indexes() { contents[index.nameInContents] = Data() }
    return contents
  }
}

extension RecordStore {
  package func allRecords() throws -> Records {
    try snapshot { snapshot in
      try snapshot.keys().reduce(into: [:]) { $0[$1] = try snapshot.loadJSON(forKey: $1) }
    }
  }
}
