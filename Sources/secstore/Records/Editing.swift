import Formats
import FoundationEssentials
import SecureStorage

extension Command {
  static let edit: Command = Command(
    name: "edit", operands: "KEY", summary: "Change a record in your editor",
    details: """
      Runs $EDITOR, or else $VISUAL or vi, on a private copy in memory-backed storage. Vim is told to keep no swap, \
      backup, undo or history file. Another editor may be set up to keep its own copies elsewhere: check that it is not.

      Broken JSON is not stored, nor is an edit of a record that changed meanwhile. The copy then stays, and the error \
      says where. An editor that exits with a failure, as Vim does on :cq, discards the edit.
      """,
    flags: Flag.owner, examples: ["EDITOR=nano secstore edit child.profile.1"]
  ) { context in
    let records = try context.records()
    guard try !context.store().options.isReadOnly else {
      throw StoreError(
        .readOnly, "An edit could not be stored with --read-only.", hint: "Leave the flag out, or use get.")
    }
    let record = try records.existingRecord(forKey: context.arguments[0])
    try record.requireNoFile()
    let revision = try EditedCopy(of: Bytes(record.json)).edit(in: context) { document in
      try records.saveJSON(Data(document), forKey: record.key, ifRevision: record.revision)
    }
    try context.report(
      ["key": record.key, "revision": revision ?? record.revision, "changed": revision != nil],
      revision == nil ? "Nothing was changed." : "Stored \"\(record.key)\".")
  }
}

/// A document's plain text in a private directory in memory, for as long as it is being edited.
private struct EditedCopy {
  private static let name: String = "record.json"

  private let original: Bytes
  private let directory: Directory

  init(of original: Bytes) throws {
    self.original = original
    directory = try Directory.creatingInMemory(named: "secstore-edit")
  }

  private var path: String { directory.path(of: Self.name) }

  /// Returns what `save` does, or nil if the document stayed the same. The copy outlives this call only
  /// if it holds the user's work and that could not be stored.
  func edit<Saved>(in context: Context, save: (Bytes) throws -> Saved) throws -> Saved? {
    var holdsUnsavedWork = false
    defer { if !holdsUnsavedWork { try? FileManager.default.removeItem(atPath: directory.path) } }
    try directory.create(Self.name, holding: original)
    while true {
      try runEditor()
      do {
        let document = try read(note: context.messages.note)
        return document == original ? nil : try save(document)
      } catch let error as StoreError where error.code != .cancelled {
        if try error.code == .invalidJSON && wantsAnotherTry(after: error, context) { continue }
        holdsUnsavedWork = (try? directory.status(of: Self.name)) != nil
        guard holdsUnsavedWork else { throw error }
        throw StoreError(
          error.code, error.message,
          hint:
            "Your edit is kept in memory, as \(path). Store it with secstore put, then remove its directory.",
          key: error.key)
      }
    }
  }

  private func read(note: (String) -> Void) throws -> Bytes {
    let document = try TextDocument.readJSON(
      from: InputFile(path: path), name: "the edited record", note: note)
    // Editors end the last line unasked.
    let newline = UInt8(ascii: "\n")
    return document.last == newline && original.last != newline ? Bytes(document.dropLast()) : document
  }

  private func wantsAnotherTry(after error: StoreError, _ context: Context) throws -> Bool {
    guard StandardStream.input.isTerminal, let terminal = try context.terminal() else { return false }
    let answer = try terminal.ask("\(error.message.escaped) Edit it again? [Y/n] ")
    return answer.map { !$0.lowercased().hasPrefix("n") } ?? false
  }

  /// The variable is shell text, as it is for other programs, so that it may hold flags.
  private func runEditor() throws {
    let editor = ThisProcess.variable("EDITOR") ?? ThisProcess.variable("VISUAL") ?? "vi"
    let script = """
      umask 077
      export TMPDIR="$2"
      file=$1
      set -- \(editor)
      program=$(readlink -f "$(command -v "$1")")
      case ${program##*/} in
        vim* | nvim* | gvim*) set -- "$@" -n -i NONE -c 'set nobackup nowritebackup noundofile' ;;
      esac
      exec env "$@" "$file"
      """
    guard try ThisProcess.runInForeground(script, arguments: [path, directory.path]) else {
      throw StoreError(
        .systemFailure, "The editor (\(editor)) failed or gave up, so nothing was stored.",
        hint: "Check that EDITOR names an editor, and one that waits until you close the file.")
    }
  }
}
