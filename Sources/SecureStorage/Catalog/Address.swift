import Foundation

/// The first byte of a catalog key. The values are part of the format.
package enum Space: UInt8, Sendable, CaseIterable {
  case record = 1
  case user = 2
  case session = 3
  case login = 4
  case setting = 5
  case audit = 6
  case owner = 7
  case sync = 8

  // From here on, a value stands for itself and names no file.
  case index = 0x40
  case syncState = 0x50
  case owedCleanUp = 0x60

  // From here on, items never reach a page: a checkpoint folds them into audit batches.
  case auditTail = 0xF0
  case auditDraft = 0xF1

  package static let entityKinds: [Space] = allCases.filter { $0.rawValue < index.rawValue }

  /// An entity's `kind`, as its file spells it.
  package var name: String {
    switch self {
    case .record: "record"
    case .user: "user"
    case .session: "session"
    case .login: "login"
    case .setting: "setting"
    case .audit: "audit"
    case .owner: "owner"
    case .sync: "sync"
    case .index, .syncState, .owedCleanUp, .auditTail, .auditDraft: ""
    }
  }
}

/// Which entity is meant.
package struct Address: Hashable, Sendable {
  package let kind: Space
  package let owner: UUID?
  package let key: String

  /// The key must be in NFC already, as `RecordKey.normalized` leaves it.
  package init(_ kind: Space, owner: UUID? = nil, key: String) {
    self.kind = kind
    self.owner = owner
    self.key = key
  }

  /// Nil if the catalog key is not an entity's.
  package init?(catalogKey bytes: Bytes) {
    guard bytes.count >= 2, bytes[0] < Space.index.rawValue, let kind = Space(rawValue: bytes[0]) else {
      return nil
    }
    let keyStart = bytes[1] == 0 ? 2 : 18
    guard bytes.count >= keyStart else { return nil }
    self.init(
      kind, owner: keyStart == 2 ? nil : UUID(bytes: Bytes(bytes[2..<18])),
      key: String(decoding: bytes[keyStart...], as: UTF8.self))
  }

  package var catalogKey: Bytes {
    var bytes = Bytes()
    bytes.reserveCapacity(18 + key.utf8.count)
    bytes.append(kind.rawValue)
    bytes.append(owner == nil ? 0 : 1)
    if let owner { bytes.append(contentsOf: owner.bytes) }
    bytes.append(contentsOf: key.utf8)
    return bytes
  }

  /// How messages name the entity.
  package var label: String { kind == .record ? "record \"\(key)\"" : "\(kind.name) entity \"\(key)\"" }
}
