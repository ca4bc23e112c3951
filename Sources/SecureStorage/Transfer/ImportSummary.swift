import Formats

/// What an import did or, in a dry run, would do.
public struct ImportSummary: Sendable, Equatable {
  /// How many records were read.
  public internal(set) var imported: Int = 0
  /// How many of them replaced one in the store or earlier in the input.
  public internal(set) var replaced: Int = 0
  /// How many keys were new.
  public internal(set) var added: Int = 0
  /// In an update, how many stored records got other content.
  public internal(set) var changed: Int = 0
  /// In an update, how many stored records had the same content, and were not written.
  public internal(set) var unchanged: Int = 0
  /// In an update, how many stored records were deleted because the input lacks them.
  public internal(set) var removed: Int = 0
  /// How many records have a key that was erased. They were brought back, unless the options skip them.
  public internal(set) var erased: Int = 0
  /// How many of the records that were read were left out: manifests of stored files, and erased keys if asked.
  public internal(set) var skipped: Int = 0
  /// In an update, how many stored records the input lacks and a legal hold keeps.
  public internal(set) var held: Int = 0
  /// The notes with their advice kept apart, for the command to add its flags.
  package internal(set) var advisedNotes: [ImportNote] = []

  /// What was assumed or passed over, in sentences for the user.
  public var notes: [String] { advisedNotes.map(\.sentences) }
}
