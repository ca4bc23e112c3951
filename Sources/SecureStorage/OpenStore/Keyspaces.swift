/// The keyspaces of the layers above the engine. The numbers and names are part of the format.
///
/// All are listed here, since a program must rotate, rebuild and erase the entities of layers that it does
/// not link.
package enum Keyspaces {
  package static let user: Keyspace = Keyspace(2)
  package static let session: Keyspace = Keyspace(3)
  package static let login: Keyspace = Keyspace(4)
  package static let sync: Keyspace = Keyspace(8)

  /// Old versions of records. This and the next two exist from format 2 on.
  package static let history: Keyspace = Keyspace(9)
  /// The bytes of stored files.
  package static let chunk: Keyspace = Keyspace(10)
  /// The wrapped keys of users' private records.
  package static let privateKey: Keyspace = Keyspace(11)
  package static let index: Keyspace = Keyspace(0x40)
  /// The stored files that are still being written.
  static let upload: Keyspace = Keyspace(0x41)
  package static let syncState: Keyspace = Keyspace(0x50)

  package static let kinds: EntityKinds = EntityKinds(
    adding: [
      user: "user", session: "session", login: "login", sync: "sync", history: "history", chunk: "chunk",
      privateKey: "private-key",
    ],
    nouns: [
      history: "old version of the record", chunk: "chunk of the stored file",
      privateKey: "key of private records",
    ])
}

/// Old versions and chunks belong to a record. They have its owner, and its key before a line feed, which no
/// record's key holds.
extension Address {
  /// With an empty name, the prefix of all the record's parts of that kind.
  package func part(_ kind: Keyspace, named name: String = "") -> Address {
    Address(kind, owner: owner, key: "\(key)\n\(name)")
  }

  /// The record that this part belongs to.
  package var record: Address { Address(.record, owner: owner, key: subject) }

  /// What follows the record's key, split at each line feed.
  var partNames: [String] {
    key.utf8.split(separator: 0x0A).dropFirst().map { String(decoding: $0, as: UTF8.self) }
  }
}

extension FixedWidthInteger {
  /// Hexadecimal of full width, so that keys sort as the numbers do.
  var keyDigits: String {
    var bytes = Bytes()
    bytes.append(integer: self)
    return bytes.hex
  }
}
