echo "a good day, a bad day and a fine day" | nlpcli ppmi -o book.safetensors
