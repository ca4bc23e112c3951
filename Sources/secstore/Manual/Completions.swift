/// Completion scripts. Each gathers the words typed so far that are not flags, and looks them up.
enum Completions {
  /// What may follow words that match one of `patterns`.
  private struct Place {
    let patterns: [String]
    let words: [String]
    let flags: [String]
    let takesFiles: Bool
  }

  /// In the order to try them: a longer name comes before the name that it starts with.
  private static var places: [Place] {
    let commands = CommandTable.commands
    let firstWords = commands.compactMap(\.words.first).withoutRepeats
    func members(_ group: String) -> [String] {
      CommandTable.commands(inGroup: group).compactMap(\.words.last)
    }

    var places = [Place(patterns: ["", "help"], words: firstWords, flags: [], takesFiles: false)]
    for command in commands.filter({ $0.words.count > 1 }) + commands.filter({ $0.words.count == 1 }) {
      let operands = command.operandPlaceholders
      let flags = command.flags.map(\.name)
      let takesFiles = operands.contains(where: \.isPath)
      let first = members(command.name) + (operands.first?.choices ?? [])
      places.append(
        Place(
          patterns: [command.name], words: first, flags: flags, takesFiles: operands.first?.isPath == true))
      places.append(
        Place(
          patterns: [command.name + " *"], words: operands.dropFirst().flatMap(\.choices), flags: flags,
          takesFiles: takesFiles))
    }
    let groups = firstWords.filter { CommandTable.command(named: $0) == nil }
    return places + groups.map { Place(patterns: [$0], words: members($0), flags: [], takesFiles: false) }
  }

  /// Each spelling of a flag that takes a value, with the values that any command allows for it.
  private static var valueFlags: [Place] {
    let flags = (Flag.global + CommandTable.commands.flatMap(\.flags)).filter { $0.value != nil }
    return flags.flatMap(\.spellings).withoutRepeats.map { spelling in
      let values = flags.filter { $0.spellings.contains(spelling) }.compactMap(\.value)
      return Place(
        patterns: [spelling], words: values.flatMap(\.choices).withoutRepeats, flags: [],
        takesFiles: values.contains(where: \.isPath))
    }
  }

  private static var globalFlags: String { Flag.global.map(\.name).joined(separator: " ") }

  static var bash: String {
    """
    \(sharedFunction)

    _secstore() {
      local current=${COMP_WORDS[COMP_CWORD]} offer files
      [[ $current == = ]] && current=
      _secstore_offer "$current" "${COMP_WORDS[@]:1:COMP_CWORD-1}"
      mapfile -t COMPREPLY < <(compgen -W "$offer" -- "$current")
      if [[ $files ]]; then compopt -o default 2>/dev/null; fi
      return 0
    }
    complete -F _secstore secstore

    """
  }

  static var zsh: String {
    """
    #compdef secstore
    \(sharedFunction)

    _secstore() {
      local offer files
      _secstore_offer "${words[CURRENT]}" "${(@)words[2,CURRENT-1]}"
      if [[ -n $files ]]; then _files; else compadd -- ${=offer}; fi
    }
    if [[ ${funcstack[1]} == _secstore ]]; then _secstore "$@"; else compdef _secstore secstore; fi

    """
  }

  /// In the language that bash and zsh have in common.
  private static var sharedFunction: String {
    let cases = (valueFlags + places).map { place in
      let patterns = place.patterns.map { $0.hasSuffix("*") ? "'\($0.dropLast())'*" : "'\($0)'" }
      return "    \(patterns.joined(separator: "|"))) offer='\(place.words.joined(separator: " "))' "
        + "flags='\(place.flags.joined(separator: " "))' files=\(place.takesFiles ? "1" : "") ;;"
    }
    return """
      # Takes the word being typed and those before it. Sets `offer` and `files`.
      _secstore_offer() {
        local current=$1 typed= flag= flags= word
        shift
        for word in "$@"; do
          if [[ -n $flag ]]; then
            [[ $word == '=' ]] || flag=
            continue
          fi
          case $word in
            \(valueFlags.flatMap(\.patterns).joined(separator: "|"))) flag=$word ;;
            -?*) ;;
            *) typed=${typed:+$typed }$word ;;
          esac
        done
        case ${flag:-$typed} in
      \(cases.joined(separator: "\n"))
        esac
        if [[ -z $flag && $current == -* ]]; then offer="$flags \(globalFlags)" files=; fi
      }
      """
  }

  static var fish: String {
    let cases = (valueFlags + places).map { place in
      "    case \(place.patterns.map { "'\($0)'" }.joined(separator: " "))\n"
        + "      set offer \(place.words.joined(separator: " ")); set flags \(place.flags.joined(separator: " "))"
        + (place.takesFiles ? "; set files 1" : "")
    }
    return """
      function __secstore_offer
        set -l current (commandline -ct)
        set -l typed; set -l flag; set -l offer; set -l flags; set -l files
        for word in (commandline -opc)[2..]
          if set -q flag[1]
            set flag
          else if contains -- $word \(valueFlags.flatMap(\.patterns).joined(separator: " "))
            set flag $word
          else if not string match -qr -- '^-.' $word
            set -a typed $word
          end
        end
        set -q flag[1]; and set typed $flag
        switch "$typed"
      \(cases.joined(separator: "\n"))
        end
        if not set -q flag[1]; and string match -q -- '-*' "$current"
          string join \\n -- $flags \(globalFlags)
        else if set -q files[1]
          __fish_complete_path "$current"
        else
          string join \\n -- $offer
        end
      end
      complete -c secstore -f -a '(__secstore_offer)'

      """
  }
}
