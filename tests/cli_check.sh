#!/usr/bin/env bash
# check's figures, exit statuses and errors; and real weights in fuse, model and load.
# shellcheck source=support/answers.sh
source "$SOURCE_DIR/tests/support/answers.sh"
whole=$SOURCE_DIR/tests/data/whole
data=$whole/merges
pair=(--model "$data/base" --adapter "$data/adapter")

copy() {
    rm -rf "$2"
    cp -r --no-preserve=mode "$data/$1" "$2"
}

# patch FILE TEXT SKIP BYTES: writes the bytes so far after the start of the text.
patch() {
    local offset
    offset=$(grep -aboF -m1 "$2" "$1" | sed -n '1s/:.*//p')
    printf '%b' "$4" | dd of="$1" bs=1 seek=$((offset + $3)) conv=notrunc status=none
}

holds_merges "$data" "$whole/token_ids.txt"

expect 0 check --adapter "$data/adapter" --json -
same "$(total relative_size) $(total nll_base)" "null null"
expect 0 check "${pair[@]}" --json -
same "$(total tokens) $(total survival)" "248 null"

# An adapter that does nothing, or would not load, has status 1.
copy adapter spoilt
sed -i 's/"lora_alpha": 8/"lora_alpha": 0/' spoilt/adapter_config.json
expect 1 check --adapter spoilt
copy adapter spoilt
sed -i 's/"r": 4/"r": 8/' spoilt/adapter_config.json
expect 1 check --adapter spoilt
has out "rank 4"
copy adapter spoilt
patch spoilt/adapter_model.safetensors base_model 0 best
expect 1 check --adapter spoilt
expect 1 check --adapter "$data/adapter" --model "$whole/decoders/llama"
has out "does not fit"

# Bad input has status 2, and the error names the file and the cause.
expect 2 check "${pair[@]:0:2}"
expect 2 check --adapter absent
expect 2 check --adapter "$data/adapter" --merged "$data/merged"
has err "--model"
expect 2 check "${pair[@]}" --merged "$data/adapter"
has err "merge_and_unload()"

# refuses PATH TEXT...: as the base, and as the merged model.
refuses() {
    local text
    expect 2 check --model "$1" --adapter "$data/adapter"
    for text in "${@:2}"; do has err "$text"; done
    expect 2 check "${pair[@]}" --merged "$1"
    for text in "${@:2}"; do has err "$text"; done
}

shard=model-00002-of-00002.safetensors
copy merged broken
truncate -s -100 "broken/$shard"
refuses broken "$shard" truncated
printf 'version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n' >"broken/$shard"
refuses broken "$shard" LFS
rm "broken/$shard"
refuses broken "$shard"

# After a matrix's name come its number of dimensions, both of them, and its type.
name=blk.0.attn_q.weight
copy base.gguf broken.gguf
truncate -s 30000 broken.gguf
refuses broken.gguf broken.gguf truncated
copy base.gguf broken.gguf
patch broken.gguf "$name" $((${#name} + 12)) '\xff\xff\xff\xff\xff\xff\xff\x7f'
refuses broken.gguf broken.gguf "$name"
copy base.gguf broken.gguf
patch broken.gguf "$name" $((${#name} + 20)) '\xc8'
refuses broken.gguf broken.gguf "$name" 200

# A type whose values are not read leaves its module out, and the model is not run.
patch broken.gguf "$name" $((${#name} + 20)) '\x27'
expect 1 check "${pair[@]}" --merged broken.gguf --json -
same "$(total verdict) $(total kl_merged)" "not_merged null"
has err mxfp4
expect 2 check --model broken.gguf --adapter "$data/adapter" --tokens 16
has err mxfp4

loss_of() {
    printf '%b' "$1" >ids.txt
    expect 0 check "${pair[@]}" --token-ids ids.txt --json -
    total nll_base
}

loss=$(loss_of '1 20 3 44')
for text in '[1, 20, 3, 44]\n' '\xef\xbb\xbf1\r\n20\r\n\r\n3\r\n44\r\n' 'input_ids\n"1";"20"\n3\t44'; do
    same "$(loss_of "$text")" "$loss"
done
for text in '' 7 '1 64' '1 99999999999999999999' '1 -2 3' '-100\n2\n3' '1.0\n2\n3' 'some text' \
    '\xff\xfe1\0 \0' '1 2\0 3' "$(yes 1 | head -n 4097)"; do
    printf '%b' "$text" >ids.txt
    expect 2 check "${pair[@]}" --token-ids ids.txt
    has err "ids.txt: "
done

# What gguf's own q4_0 keeps of this adapter, merged into base.gguf, is in expected.tsv.
expect 0 check "${pair[@]}" --tokens 0 --json -
near "$(total keeps_into_q4_0)" "$(awk '$3 == "requantised.gguf" { print $5 }' "$data/expected.tsv")" 1e-3 0
expect 0 fuse "${pair[@]}" --dtype q4_0 --calls 100 --time 1ms
has out "the base's own weights"
expect 0 model "${pair[@]}" --dtype q4_0 --time 1ms
has out "the base's own weights"
mkdir bare
cp "$data/base/config.json" bare
expect 0 model --model bare --adapter "$data/adapter" --dtype q4_0 --time 1ms
has out "random weights"
expect 0 load "${pair[@]}" --quality --dtype q4_0 --prompt-tokens 2 --output-tokens 2 --requests 2
has out "with the real weights"
