Register-ArgumentCompleter -Native -CommandName func -ScriptBlock {
    param([string]$word, [System.Management.Automation.Language.CommandAst]$command, [int]$cursor)

    # As text: nothing on the line is run.
    [string[]]$before = $command.CommandElements | Where-Object { $_.Extent.EndOffset -lt $cursor } | ForEach-Object {
        if ($_ -is [System.Management.Automation.Language.StringConstantExpressionAst]) { $_.Value } else { $_.Extent.Text }
    }
    $env:FUNC_COMPLETE = 'powershell'
    try { [string[]]$found = & func '--' @before $word.Trim('''', '"') } finally { $env:FUNC_COMPLETE = $null }
    foreach ($line in $found) {
        [string[]]$parts = $line.Split("`t")
        [string]$value = $parts[0]
        [string]$text = if ($value -match '^[\w./\\:=-][\w./\\:=@-]*$') { $value } else {
            "'" + [System.Management.Automation.Language.CodeGeneration]::EscapeSingleQuotedStringContent($value) + "'"
        }
        [System.Management.Automation.CompletionResult]::new($text, $value, 'ParameterValue', $parts[-1])
    }
}
